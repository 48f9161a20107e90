FROM rust:1.95.0-bookworm AS build
# Pingora compiles zlib-ng with cmake. The image has what its OpenSSL needs.
RUN apt-get update && apt-get install -y --no-install-recommends clang cmake
COPY . /program
# Pingora accepts any later release of some crates, and such releases have broken its build.
# There is no lock file, so each build takes the crates as they were just after Pingora's release.
# The option for that is unstable in this Cargo, and RUSTC_BOOTSTRAP turns it on.
RUN RUSTC_BOOTSTRAP=1 cargo generate-lockfile --manifest-path /program/Cargo.toml \
      -Z unstable-options --publish-time 2026-06-08T00:00:00Z
RUN cargo install --locked --path /program --root /out

FROM debian:bookworm-slim
COPY --from=build /out/bin/bench-pingora /usr/local/bin/
USER nobody
ENTRYPOINT ["bench-pingora"]
