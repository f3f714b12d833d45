ARG BASE=python:3.12-slim
FROM ${BASE} AS build
COPY . /source
RUN python3 -m venv /opt/visavis \
    && /opt/visavis/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres]" \
    && /opt/visavis/bin/pip uninstall --yes pip

FROM ${BASE}
COPY --from=build /opt/visavis /opt/visavis
RUN useradd --uid 10001 --create-home visavis && install -d -o visavis -m 700 /data
USER 10001
ENV PATH=/opt/visavis/bin:$PATH VISAVIS_DATA=/data VISAVIS_HOST=0.0.0.0 VISAVIS_PORT=8000
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s --timeout=10s \
    CMD ["python3", "-c", "import os, urllib.request as u; u.urlopen('http://127.0.0.1:%s/healthz' % os.environ['VISAVIS_PORT'])"]
CMD ["visavis", "serve"]
