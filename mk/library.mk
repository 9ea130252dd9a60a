# Builds libgcz from the same objects as the command.

NM ?= nm
OBJCOPY ?= objcopy
READ_VERSION := sed -n 's/^.define GCZ_VERSION "\(.*\)"$$/\1/p'
# The number rises only if programs that were built against an earlier library would break.
SONAME := libgcz.so.1
LIBRARY_FILES := $(addprefix $(BUILD)/,libgcz.so libgcz.a gcz.pc.in)

# The library's threads and its handler for exit() outlive dlclose(), so it is never unloaded.
$(BUILD)/libgcz.so: $(LIBRARY_OBJECTS) packaging/libgcz.map $(BUILD)/link.settings
	$(call brief,link) $(LINK) -shared -Wl,-soname,$(SONAME),-z,nodelete \
	    -Wl,--version-script=packaging/libgcz.map -o $@ $(filter %.o,$^) $(LIBS)
	@ln -sf libgcz.so $(BUILD)/$(SONAME)

# The objects become one, in which all names but the public ones can be local. C++'s unique
# names must be made weak before they can be made local. No other name may be, because a weak
# reference takes nothing from libstdc++.a, and is then a null pointer.
$(BUILD)/libgcz.a: $(LIBRARY_OBJECTS) $(BUILD)/link.settings
	$(call brief,pack) $(CC) -r -nostdlib -Wl,--force-group-allocation -o $(@:.a=.o) $(filter %.o,$^)
	@$(OBJCOPY) $$($(NM) $(@:.a=.o) | sed -n 's/.* u /--weaken-symbol=/p') $(@:.a=.o)
	@$(OBJCOPY) --localize-hidden --wildcard --keep-global-symbol='gcz_*' $(@:.a=.o)
	@$(AR) rcs $@ $(@:.a=.o) && rm -f $(@:.a=.o)

# Only the build knows where CUDA is, and only make install knows the folders, which it adds.
$(BUILD)/gcz.pc.in: lib/gcz.h $(BUILD)/link.settings
	@printf '%s\n' '' 'Name: gcz' 'Description: Compression on the GPU and the CPU' \
	    "Version: $$($(READ_VERSION) $<)" 'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -lgcz' \
	    'Libs.private: $(strip $(LIBS)) -pthread' >$@
