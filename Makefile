PYTHON ?= python3
# uv finds or fetches the Python that .python-version names, whichever one python3 is.
UV := UV_SYSTEM_CERTS=1 .venv-uv/bin/uv --quiet
BIN := .venv/bin
INSTALLED := .venv/.installed
# RLlib pins the oldest Gymnasium that we allow, and Tianshou the oldest pandas, so they share a
# second environment.
OLD_BIN := .venv-oldest/bin
OLD_INSTALLED := .venv-oldest/.installed

.PHONY: install demo test test-wheel test-oldest test-ray lint

install: $(INSTALLED)

.venv-uv/bin/uv:
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install --quiet --constraint constraints.txt uv

$(INSTALLED): pyproject.toml constraints.txt .python-version | .venv-uv/bin/uv
	$(UV) venv --clear --seed .venv
	$(UV) pip install --python .venv --constraint constraints.txt --editable ".[train,torchrl,minari,dev]"
	touch $@

$(OLD_INSTALLED): pyproject.toml constraints.txt .python-version | .venv-uv/bin/uv
	$(UV) venv --clear --seed .venv-oldest
	sed -e 's/^gymnasium==.*/gymnasium==1.2.2/' -e 's/^pandas==.*/pandas==2.3.3/' \
		constraints.txt > .venv-oldest/constraints.txt
	$(UV) pip install --python .venv-oldest --constraint .venv-oldest/constraints.txt \
		--editable ".[train,minari,rllib]" psutil pytest pytest-xdist tianshou
	touch $@

demo: $(INSTALLED)
	$(BIN)/coreset-gym demo

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-wheel: $(INSTALLED)
	$(BIN)/pytest envs_tests/install

test-oldest: $(OLD_INSTALLED)
	OMP_NUM_THREADS=1 $(OLD_BIN)/pytest --numprocesses 2 --dist loadfile \
		envs_tests/api envs_tests/test_wrappers.py envs_tests/train/test_vec_env.py \
		envs_tests/readers/test_frames.py \
		envs_tests/cli/test_commands.py::test_a_collected_dataset_loads_and_replays

test-ray: $(OLD_INSTALLED)
	OMP_NUM_THREADS=1 $(OLD_BIN)/pytest envs_tests/cluster

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy
