FROM rust:1.95-bookworm AS build
# Debian drops old package versions, so pinning them would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends libopenblas-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
RUN cargo build --release --locked \
    && target/release/relabel encoders install e5 --data-dir /installed

FROM debian:bookworm-slim
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl libopenblas0-pthread \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data relabel \
    && install -d -o relabel -g relabel -m 700 /data
COPY --from=build /source/target/release/relabel /usr/local/bin/relabel
# The default encoder lies outside the volume, which would hide it. Others are installed in the volume.
COPY --from=build /installed/models/intfloat--e5-small-v2@main /opt/relabel/e5
ENV RELABEL_ENCODERS__MODELS__E5__FOLDER=/opt/relabel/e5
USER 10001:10001
# The service refuses this address until a key exists: run the image once with `keys create TENANT`.
ENV RELABEL_SERVER__LISTEN=0.0.0.0:8080 RELABEL_SERVER__DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=3s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["relabel"]
CMD ["serve"]
