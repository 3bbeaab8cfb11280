PYTHON ?= python3
BIN = .venv/bin

.PHONY: book test thorough lab pins clean

book: .venv/installed
	$(BIN)/nqsbook build

test: .venv/installed
	$(BIN)/pytest

thorough: .venv/installed
	$(BIN)/pytest -m thorough

lab: .venv/installed
	$(BIN)/nqsbook lab

# Needs uv. It prefers the present pins; add PINS=--upgrade for the newest versions.
# CI's pins come first, as NetKet holds some packages back, and readers get what CI tests.
COMPILE = uv pip compile pyproject.toml --quiet --only-binary :all: --python-version 3.14 \
	--no-annotate --custom-compile-command "make pins" $(PINS)
pins:
	$(COMPILE) --extra dev --no-config --python-platform x86_64-manylinux_2_28 \
		--output-file .ci/constraints.txt
	$(COMPILE) --extra test --universal --constraints .ci/constraints.txt --output-file requirements.txt
	printf -- '--prefer-binary\n-e .[test]\n' >> requirements.txt

clean:
	rm -rf _build

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@
