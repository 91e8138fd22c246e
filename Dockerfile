ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS build
# "[postgres,ray]" for a cluster
ARG EXTRAS=""
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY models models
COPY pipeline pipeline
COPY app app
COPY platewatch platewatch
RUN python -m venv /opt/platewatch \
    && /opt/platewatch/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"

FROM ${BASE_IMAGE}
RUN useradd --uid 10001 --create-home platewatch && install -d -o platewatch -m 700 /data
COPY --from=build /opt/platewatch /opt/platewatch
ENV PATH="/opt/platewatch/bin:${PATH}" \
    PLATEWATCH_DATA_DIR=/data \
    PLATEWATCH_HOST=0.0.0.0
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.getenv(\"PLATEWATCH_PORT\", 8000)}/healthz', timeout=10)"]
ENTRYPOINT ["platewatch"]
CMD ["serve"]
