LISTEN ?= 127.0.0.1:8080

# Cargo rebuilds some dependencies when these change, so they are set only where they are needed.
ifeq ($(shell command -v cargo),)
export PATH := $(PATH):$(HOME)/.cargo/bin
endif
ifeq ($(shell uname),Darwin)
export PKG_CONFIG_PATH := $(PKG_CONFIG_PATH):$(shell brew --prefix)/opt/openblas/lib/pkgconfig
endif

.PHONY: run test build setup

# Installs the encoder, starts the service, sends it the example, prints what changed, and keeps serving.
run: build
	@target/release/relabel encoders install || \
		echo "Going on with words alone. Run 'target/release/relabel encoders install' once that is mended." >&2
	@examples/first-run.sh target/release/relabel $(LISTEN)

test: setup
	@env cargo test --release --locked --config .ci/unoptimised.toml

build: setup
	@env cargo build --release --locked

setup:
	@.ci/setup
