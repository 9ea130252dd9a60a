# Installs and uninstalls gcz, and makes its tarball and its Debian package.

PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
LIBDIR = $(PREFIX)/lib
INCLUDEDIR = $(PREFIX)/include
MANDIR = $(PREFIX)/share/man
DATADIR = $(PREFIX)/share/gcz
BASHDIR = $(PREFIX)/share/bash-completion/completions
ZSHDIR = $(PREFIX)/share/zsh/site-functions
FISHDIR = $(PREFIX)/share/fish/vendor_completions.d

LINK_NAMES := ungcz gczcat
WRAPPERS := gczgrep gczless

define newline


endef

# zsh and sh pass PREFIX=~/x on as it is, and in quotes it would make a folder named ~.
refuse_tilde = $(if $(filter ~%,$(firstword $1)),$(error Write $$HOME for the ~ in $1))
quoted = '$(subst ','\'',$1)'
destination = $(call refuse_tilde,$(DESTDIR)$1)$(call quoted,$(DESTDIR)$1)

# $(call each_file,ACTION) calls it with a mode, a source, a folder, a name and the links to that.
define each_file
$(call $1,755,$(BUILD)/gcz,$(BINDIR),gcz,$(LINK_NAMES))
$(foreach name,$(WRAPPERS),$(call $1,755,packaging/wrappers/$(name),$(BINDIR),$(name),)$(newline))
$(call $1,755,$(BUILD)/libgcz.so,$(LIBDIR),$(SONAME),libgcz.so)
$(call $1,644,$(BUILD)/libgcz.a,$(LIBDIR),libgcz.a,)
$(call $1,644,$(BUILD)/gcz.pc.in,$(LIBDIR)/pkgconfig,gcz.pc,libgcz.pc)
$(call $1,644,lib/gcz.h,$(INCLUDEDIR),gcz.h,)
$(call $1,644,packaging/magic,$(DATADIR),magic,)
$(call $1,644,man/gcz.1,$(MANDIR)/man1,gcz.1,$(LINK_NAMES:=.1) $(WRAPPERS:=.1))
$(call $1,644,man/gcz.3,$(MANDIR)/man3,gcz.3,)
$(call $1,644,man/gcz.5,$(MANDIR)/man5,gcz.5,)
$(call $1,644,packaging/completions/gcz.bash,$(BASHDIR),gcz,$(LINK_NAMES))
$(call $1,644,packaging/completions/gcz.zsh,$(ZSHDIR),_gcz,)
$(call $1,644,packaging/completions/gcz.fish,$(FISHDIR),gcz.fish,$(LINK_NAMES:=.fish))
endef
install_file = install -D -m $1 $2 $(call destination,$3/$4) \
    $(foreach link,$5,$(newline)ln -sf $4 $(call destination,$3/$(link)))
remove_file = rm -f $(foreach name,$4 $5,$(call destination,$3/$(name)))

.PHONY: install uninstall built-from-these-sources dist deb

# sudo drops PATH and the settings, so a rebuild could turn a gcz with CUDA into one without.
# Unless another goal asks for a build, install takes the gcz that is there.
ALREADY_BUILT := $(if $(filter-out install uninstall,$(MAKECMDGOALS)),,$(wildcard $(BUILD)/gcz))

install: $(if $(ALREADY_BUILT),built-from-these-sources,all)
	$(call each_file,install_file)
	printf '%s\n' $(call quoted,libdir=$(LIBDIR)) $(call quoted,includedir=$(INCLUDEDIR)) | \
	    sed 's/[ "'\''\\#]/\\&/g' | cat - $(BUILD)/gcz.pc.in >$(call destination,$(LIBDIR)/pkgconfig/gcz.pc)

BUILT_OBJECTS = $(filter %.o,$(file <$(BUILD)/link.settings))
built-from-these-sources:
	@$(MAKE) --question --no-print-directory $(SETTINGS_FILES:%=--assume-old=%) \
	    OBJECTS='$(BUILT_OBJECTS)' LIBRARY_OBJECTS='$(filter-out $(BUILD)/cmd/%,$(BUILT_OBJECTS))' \
	    $(BUILD)/gcz $(LIBRARY_FILES) || \
	    { echo '$(BUILD)/gcz is older than its sources. Run make, then install again.' >&2; exit 1; }

uninstall:
	$(call each_file,remove_file)

DIST_NAME = gcz-$(shell git show HEAD:lib/gcz.h | $(READ_VERSION))

dist:
	$(if $(wildcard .git),,$(error make dist needs a git checkout))
	@mkdir -p $(BUILD)
	git -c tar.umask=022 archive --prefix=$(DIST_NAME)/ --output=$(BUILD)/$(DIST_NAME).tar.gz HEAD
	@git diff --quiet HEAD || echo 'The tarball holds the last commit, without your changes.' >&2

# Debian's zsh looks for the completions of packages in a folder of their own.
deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/tmp PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) ZSHDIR=/usr/share/zsh/vendor-completions
	packaging/make-deb $(BUILD)/deb $(shell $(READ_VERSION) lib/gcz.h) $(BUILD)
