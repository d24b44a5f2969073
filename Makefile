LISTEN ?= 127.0.0.1:8080

export PATH := $(PATH):$(HOME)/.cargo/bin
# Homebrew keeps OpenBLAS out of the default search path.
export PKG_CONFIG_PATH := $(PKG_CONFIG_PATH):/opt/homebrew/opt/openblas/lib/pkgconfig:/usr/local/opt/openblas/lib/pkgconfig

.PHONY: run test build setup

# Starts the service, sends it the example, prints what changed, and keeps serving.
run: build
	@examples/first-run.sh target/release/relabel $(LISTEN)

test: setup
	@env cargo test --locked

build: setup
	@env cargo build --release --locked

setup:
	@.ci/setup
