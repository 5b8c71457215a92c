# Builds and installs the C library: `make`, then `make install PREFIX=/usr/local`. DESTDIR stages an install.
PREFIX ?= /usr/local
# Not every shell expands the tilde in PREFIX=~/folder.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
CARGO_FLAGS ?= --package rootmesh-ffi
PROFILE ?= release

TRIPLE := $(patsubst --target=%,%/,$(filter --target=%,$(subst --target ,--target=,$(CARGO_FLAGS))))
BUILT := $(CARGO_TARGET_DIR)/$(TRIPLE)$(patsubst dev,debug,$(PROFILE))
BUILD := $(CARGO) build --profile $(PROFILE) --target-dir "$(CARGO_TARGET_DIR)" $(CARGO_FLAGS)
LIBRARY := DESTDIR="$(DESTDIR)" PREFIX="$(PREFIX)" LIBDIR="$(LIBDIR)" INCLUDEDIR="$(INCLUDEDIR)" packaging/library.sh

.PHONY: all install uninstall header other-flags

# What the libraries were built with, and which they were: cargo puts those of other flags in the same place.
RECORD := $(BUILT)/librootmesh.flags
DESCRIBE := { echo '$(subst ','\'',$(strip $(CARGO_FLAGS)))'; cksum <"$(BUILT)/librootmesh.a"; }
SOURCES := Cargo.lock $(shell find ffi/src cluster/src sqlite/src mesh-core/src algorithms/src plugins/src -type f)
# `sudo make install` after `make` does not run cargo, which root may not have, unless it is given other flags.
ifneq ($(origin CARGO_FLAGS),file)
SOURCES += $(shell $(DESCRIBE) 2>/dev/null | cmp -s - "$(RECORD)" || echo other-flags)
endif

all $(BUILT)/librootmesh.a:
	$(BUILD)
	touch "$(BUILT)/librootmesh.a"
	@$(DESCRIBE) >"$(RECORD)"

$(BUILT)/librootmesh.a: $(SOURCES)

install: $(BUILT)/librootmesh.a
	$(LIBRARY) install "$(BUILT)"

uninstall:
	$(LIBRARY) uninstall

# Writes include/rootmesh.h from the `ffi` crate.
header:
	ROOTMESH_WRITE_HEADER=1 $(CARGO) test --package rootmesh-ffi --test header
