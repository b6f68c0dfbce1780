# Every target installs what it needs. The README and docs/architecture.md say what each is for.
PREFIX ?= $(HOME)/.local

.PHONY: build serve test gateway install package wheel interop spark postgres databases sanitize fuzz soak bench formats lint

build:
	bazel/run build //server:tablecheck-server //client:tablecheck //proto:descriptor_set //proto:python_stubs

serve:
	bazel/run build //server:tablecheck-server //client:tablecheck
	exec bazel-bin/server/tablecheck-server

test:
	bazel/run test //...

gateway:
	bazel/run build //proto:descriptor_set
	exec server/gateway/run

install: build
	bazel/install "$(PREFIX)"

package: build
	bazel/package

wheel:
	bazel/run build //client:tablecheck
	bazel/wheel

interop: build
	tests/interop/run

spark: build
	tests/spark/run

postgres: build
	bazel/run build //tests/postgres:judge
	tests/postgres/run $(CASES)
	tests/postgres/run queries $(CASES)

databases: build
	tests/databases/run

sanitize:
	bazel/sanitized test //... --test_env=TEST_STEP=$(STEP)
	bazel/sanitized --threads test //tests/unit:threads

fuzz:
	tests/fuzz/run $(DURATION)

soak: build
	tests/soak/run $(DURATION)

bench: build
	bazel/run build //tests/bench:in_core //tests/bench:load
	tests/bench/run $(if $(QUERIES),--queries "$(QUERIES)")
	tests/spark/run bench

formats:
	bazel/formats

lint: formats
	bazel/lint
	bazel/lint-scripts
