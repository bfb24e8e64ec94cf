# Build from the checkout's root: docker build -f deploy/Dockerfile -t symfonic .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/symfonic \
    && /opt/symfonic/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[otel]"

FROM python:3.11-slim
COPY --from=build /opt/symfonic /opt/symfonic
ENV PATH=/opt/symfonic/bin:$PATH \
    SYMFONIC_CACHE=/var/cache/symfonic \
    SYMFONIC_HOME=/var/lib/symfonic \
    SYMFONIC_ENV=production
# With a key given, none is generated, which every container of this image would share.
RUN SECRET_KEY=unused symfonic fetch_model \
    && chmod -R a+rX $SYMFONIC_CACHE \
    && useradd --uid 10001 --no-create-home --home-dir $SYMFONIC_HOME symfonic \
    && chown symfonic $SYMFONIC_HOME
USER 10001
WORKDIR $SYMFONIC_HOME
EXPOSE 8000
# Above verbosity 0, Daphne logs each request's path and query.
CMD ["daphne", "--bind", "0.0.0.0", "--port", "8000", "--verbosity", "0", "symfonic_site.asgi:application"]
