"""The dashboard and the API reference: static pages that use only the public API."""
