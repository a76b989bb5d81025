# Needs Vitis and XRT in the environment, and the platform installed.
#   make          the bitstream, which takes hours
#   make hw_emu   the same kernel for hardware emulation, with its emconfig.json
#   make xo       the packaged kernel alone
#   make FLOORPLAN=   the bitstream, with the dies left to Vivado

# Vivado runs in a folder of its own, so it needs the script's whole path.
FLOORPLAN ?= $(wildcard floorplan.tcl)
HOOK = --vivado.prop "run.impl_1.STEPS.OPT_DESIGN.TCL.PRE=$$PWD/$(FLOORPLAN)"

.PHONY: hw hw_emu xo clean
.DELETE_ON_ERROR:

hw: build/$(XCLBIN).hw.xclbin
hw_emu: build/$(XCLBIN).hw_emu.xclbin build/emconfig.json
xo: build/$(KERNEL).xo

build/$(KERNEL).xo: package.tcl kernel.xml $(wildcard rtl/*.v)
	mkdir -p build
	vivado -mode batch -source package.tcl -log build/package.log -nojournal

build/$(XCLBIN).%.xclbin: build/$(KERNEL).xo link.cfg $(FLOORPLAN)
	v++ --link --target $* --platform "$(PLATFORM)" --config link.cfg $(if $(FLOORPLAN),$(HOOK)) \
	    --temp_dir build/$* --log_dir build/$*/logs --report_dir build/$*/reports --output $@ $<

build/emconfig.json:
	emconfigutil --platform "$(PLATFORM)" --od build

clean:
	rm -rf build
