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
TRIPLE := $(patsubst --target=%,%/,$(filter --target=%,$(subst --target ,--target=,$(CARGO_FLAGS))))
BUILT := $(CARGO_TARGET_DIR)/$(TRIPLE)$(patsubst dev,debug,$(PROFILE))
BUILD := $(CARGO) build --profile $(PROFILE) --target-dir "$(CARGO_TARGET_DIR)" $(CARGO_FLAGS)
HEADERS := $(notdir $(wildcard include/*.h include/*.hpp))
PARTS := $(addprefix rootmesh/,$(notdir $(wildcard include/rootmesh/*)))
PKGCONFIG := rootmesh.pc rootmesh-static.pc
CMAKE := rootmeshConfig.cmake rootmeshConfigVersion.cmake

# A static link needs the system's SQLite if the shared library does.
SYSTEM_LIBS = $(if $(shell readelf -d "$(BUILT)/librootmesh.so" | grep libsqlite3),sqlite3) util rt pthread m dl
EMPTY :=

# The CMake package finds the headers from its own place, so an installed tree can be moved.
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SONAME)|' \
	-e 's|@LINK_FLAGS@|$(addprefix -l,$(SYSTEM_LIBS))|' -e 's|@LINK_LIST@|$(subst $(EMPTY) ,;,$(strip $(SYSTEM_LIBS)))|' \
	-e 's|@LIBDIR@|$(shell realpath -sm "$(LIBDIR)")|' -e 's|@INCLUDEDIR@|$(shell realpath -sm "$(INCLUDEDIR)")|' \
	-e 's|@LIB_TO_INCLUDE@|$(shell realpath -sm --relative-to="$(LIBDIR)" "$(INCLUDEDIR)")|'

.PHONY: all install uninstall header other-flags

# What the libraries were built with, and which they were: cargo puts those of other flags in the same place.
RECORD := $(BUILT)/librootmesh.flags
DESCRIBE := { echo '$(subst ','\'',$(strip $(CARGO_FLAGS)))'; cksum <"$(BUILT)/librootmesh.so"; }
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
	install -d "$(DESTDIR)$(INCLUDEDIR)/rootmesh" "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(LIBDIR)/cmake/rootmesh"
	install -m 644 $(addprefix include/,$(HEADERS)) "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(addprefix include/,$(PARTS)) "$(DESTDIR)$(INCLUDEDIR)/rootmesh"
	ffi/packaging/hide-sqlite.sh "$(BUILT)/librootmesh.a" "$(DESTDIR)$(LIBDIR)/librootmesh.a"
	chmod 644 "$(DESTDIR)$(LIBDIR)/librootmesh.a"
	ln -sf librootmesh.a "$(DESTDIR)$(LIBDIR)/librootmesh-static.a"
	install -m 755 "$(BUILT)/librootmesh.so" "$(DESTDIR)$(LIBDIR)/$(REAL_NAME)"
	ln -sf $(REAL_NAME) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/librootmesh.so"
	@set -e; for file in $(addprefix pkgconfig/,$(PKGCONFIG)) $(addprefix cmake/rootmesh/,$(CMAKE)); do \
		$(FILL_IN) -e '/^[a-z]*dir=/s/ /\\ /g' "ffi/packaging/$${file##*/}.in" >"$(DESTDIR)$(LIBDIR)/$$file"; \
		chmod 644 "$(DESTDIR)$(LIBDIR)/$$file"; \
	done

uninstall:
	cd "$(DESTDIR)$(INCLUDEDIR)" && rm -f $(HEADERS) $(PARTS) && rmdir rootmesh
	cd "$(DESTDIR)$(LIBDIR)" && rm -f librootmesh.a librootmesh-static.a librootmesh.so $(SONAME) $(REAL_NAME) \
		$(addprefix pkgconfig/,$(PKGCONFIG)) $(addprefix cmake/rootmesh/,$(CMAKE)) && rmdir cmake/rootmesh

# Writes include/rootmesh.h from the `ffi` crate.
header:
	ROOTMESH_WRITE_HEADER=1 $(CARGO) test --package rootmesh-ffi --test header
