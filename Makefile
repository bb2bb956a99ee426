# make demo [FILE=answers.csv] [JURORS="openai/gpt-4o-mini ..."]
# make test | make lint | make benchmarks
# The tests' `openai` extra needs fastuuid, which has no build for a later Python than this one.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --compile-bytecode

# Otherwise LiteLLM fetches its price list each time it is imported.
export LITELLM_LOCAL_MODEL_COST_MAP ?= True

.PHONY: demo test lint benchmarks

demo: .venv/.demo
	@$(BIN)/python examples/demo.py $(if $(FILE),"$(FILE)") $(addprefix --juror ,$(JURORS))

test: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --nbmake tests notebooks

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@# Apart from the rest, since it needs a later rich than TruLens allows.
	$(BIN)/uv tool run --quiet --python $(BIN)/python --from import-linter lint-imports

benchmarks: .venv/.dev
	$(BIN)/python -m benchmarks $(ONLY)

.venv/.demo: pyproject.toml .venv/.base
	$(INSTALL) --editable ".[local,dashboard]"
	touch $@

.venv/.dev: pyproject.toml .venv/.base
	$(INSTALL) --editable ".[openai,local,dashboard,dask]" --group dev
	touch $@

# PyPI's torch for Linux brings gigabytes of CUDA. With no GPU, take PyTorch's own CPU build.
# If that cannot be had, the later install takes PyPI's.
.venv/.base:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("This needs Python 3.14 or later. Name one: make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "uv>=0.7"
	@if [ "$$(uname)" = Linux ] && ! command -v nvidia-smi >/dev/null; then \
		echo "No GPU: installing torch for the CPU"; \
		$(BIN)/pip install --no-deps --retries 1 torch --index-url https://download.pytorch.org/whl/cpu \
		|| true; \
	fi
	touch $@
