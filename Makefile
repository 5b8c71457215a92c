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

VERSION := $(shell sed -n 's/^.define ROOTMESH_VERSION "\(.*\)"/\1/p' include/rootmesh.h)
SONAME := librootmesh.so.1
REAL_NAME := $(SONAME).$(VERSION)
BUILT := $(CARGO_TARGET_DIR)/$(patsubst dev,debug,$(PROFILE))
BUILD := $(CARGO) build --profile $(PROFILE) --target-dir "$(CARGO_TARGET_DIR)" $(CARGO_FLAGS)
HEADERS := $(notdir $(wildcard include/*))
PKGCONFIG := rootmesh.pc rootmesh-static.pc
CMAKE := rootmeshConfig.cmake rootmeshConfigVersion.cmake

# The CMake package finds the headers from its own place, so an installed tree can be moved.
FILL_IN := sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SONAME)|' \
	-e 's|@LIBDIR@|$(shell realpath -sm "$(LIBDIR)")|' -e 's|@INCLUDEDIR@|$(shell realpath -sm "$(INCLUDEDIR)")|' \
	-e 's|@LIB_TO_INCLUDE@|$(shell realpath -sm --relative-to="$(LIBDIR)" "$(INCLUDEDIR)")|'

.PHONY: all install uninstall header

all:
	$(BUILD)
	touch "$(BUILT)/librootmesh.a"

# After `make`, `sudo make install` does not run cargo, which root may not have.
$(BUILT)/librootmesh.a: $(shell find ffi/src cluster/src mesh-core/src algorithms/src plugins/src -name '*.rs')
	$(BUILD)
	touch "$@"

install: $(BUILT)/librootmesh.a
	install -d "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(LIBDIR)/cmake/rootmesh"
	install -m 644 $(addprefix include/,$(HEADERS)) "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 "$(BUILT)/librootmesh.a" "$(DESTDIR)$(LIBDIR)"
	install -m 755 "$(BUILT)/librootmesh.so" "$(DESTDIR)$(LIBDIR)/$(REAL_NAME)"
	ln -sf $(REAL_NAME) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/librootmesh.so"
	@set -e; for file in $(addprefix pkgconfig/,$(PKGCONFIG)) $(addprefix cmake/rootmesh/,$(CMAKE)); do \
		$(FILL_IN) -e '/^[a-z]*dir=/s/ /\\ /g' "ffi/packaging/$${file##*/}.in" >"$(DESTDIR)$(LIBDIR)/$$file"; \
		chmod 644 "$(DESTDIR)$(LIBDIR)/$$file"; \
	done

uninstall:
	cd "$(DESTDIR)$(INCLUDEDIR)" && rm -f $(HEADERS)
	cd "$(DESTDIR)$(LIBDIR)" && rm -f librootmesh.a librootmesh.so $(SONAME) $(REAL_NAME) \
		$(addprefix pkgconfig/,$(PKGCONFIG)) $(addprefix cmake/rootmesh/,$(CMAKE)) && rmdir cmake/rootmesh

# Writes include/rootmesh.h from the `ffi` crate.
header:
	ROOTMESH_WRITE_HEADER=1 $(CARGO) test --package rootmesh-ffi --test header
