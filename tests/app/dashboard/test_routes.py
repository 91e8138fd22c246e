from tests.support.server import running_service


def test_pages_need_no_token_load_nothing_from_elsewhere_and_are_revalidated(tmp_path):
    with running_service(tmp_path, token="admin-token-0123456789") as server:
        del server.http.headers["Authorization"]
        for path in ("/", "/docs", "/assets/js/main.js"):
            headers = server.http.get(path).raise_for_status().headers
            assert "default-src 'none'" in headers["content-security-policy"]
            assert "unsafe" not in headers["content-security-policy"]
            assert headers["cache-control"] == "no-cache"
            again = server.http.get(path, headers={"If-None-Match": headers["etag"]})
            assert again.status_code == 304
