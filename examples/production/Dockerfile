FROM rust:1-bookworm AS build
COPY . /source
RUN cargo install --locked --path /source/cli --root /usr/local

FROM debian:bookworm-slim
# Add what your handlers run, and their settings.
COPY --from=build /usr/local/bin/rootmesh /usr/local/bin/
COPY mesh.toml /etc/rootmesh/
RUN useradd --system rootmesh && install -d -o rootmesh /data
USER rootmesh
VOLUME /data
ENTRYPOINT ["rootmesh", "serve", "--listen", "0.0.0.0:8080", "--config", "/etc/rootmesh/mesh.toml", "--store", "/data/jobs.db"]
