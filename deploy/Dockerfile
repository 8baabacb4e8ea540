# Untested. From the repository's root: docker build --file deploy/Dockerfile --tag ebbgate .
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN EBBGATE_ISLANDS=required cargo build --locked --release --package ebbgate

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system ebbgate && install -d -o ebbgate -m 700 /data
COPY --from=build /src/target/release/ebbgate /usr/local/bin/
USER ebbgate
# A container's own name changes with each start, and a node's location is declared under its name.
ENV EBBGATE_DATA_DIR=/data EBBGATE_LISTEN=0.0.0.0:8429 EBBGATE_NODE_NAME=container
VOLUME /data
EXPOSE 8429
ENTRYPOINT ["ebbgate"]
CMD ["serve"]
