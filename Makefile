PYTHON ?= python3
PROFILE ?= demo
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
INSTALLED := .venv/installed

.PHONY: run gpu-check test test-notebooks lint lab install notebooks docs lock

run: $(INSTALLED)
	$(BIN)/nrpd run --profile $(PROFILE)

test: $(INSTALLED)
	$(MAKE) --jobs 2 lint test-notebooks
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# The GPU tests, the benchmark and a short real run, recorded in figures/gpu-check.json.
gpu-check: $(INSTALLED)
	$(BIN)/python tools/gpu_check.py $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# Compares the committed outputs with new ones. notebooks/conftest.py says how.
test-notebooks: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --nbval notebooks

lab: $(INSTALLED)
	$(BIN)/jupyter lab notebooks

install: $(INSTALLED)

# On Linux a plain `pip install torch` brings gigabytes of CUDA. With no GPU we first look for the CPU build among the
# wheels that pip already knows of, then in PyTorch's own index. Failing both, the project's requirement brings torch.
$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "NRPD needs Python 3.11 or newer: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import platform, sys; sys.exit("NRPD needs torch 2.11 or newer, which has no build for Intel Macs. Use Linux, Colab, or an arm64 Python on Apple silicon." if (platform.system(), platform.machine()) == ("Darwin", "x86_64") else 0)'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && ! $(BIN)/python -m pip show torch >/dev/null 2>&1; then \
	  $(PIP) --no-deps --no-index torch==2.13.0+cpu 2>/dev/null || \
	  $(PIP) --no-deps --timeout 10 --retries 1 --index-url https://download.pytorch.org/whl/cpu 'torch>=2.11' || \
	  echo "No CPU build of torch was found, so the usual one will be installed."; \
	fi
	$(PIP) --editable '.[dev]'
	touch $@

# Refresh the committed outputs: 08 and 09 from the reference study, the rest from the demo profile.
notebooks: $(INSTALLED)
	$(BIN)/python tools/refresh_notebooks.py

docs: $(INSTALLED)
	$(BIN)/python tools/refresh_docs.py

lock: $(INSTALLED)
	echo "# The versions behind figures/reference, on $$($(BIN)/python --version) and Linux. Made by make lock." > requirements.lock
	$(BIN)/python -m pip list --format freeze --exclude nrpd --exclude pip | sed 's/+cpu$$//' >> requirements.lock
