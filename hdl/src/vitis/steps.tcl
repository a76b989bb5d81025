# Run from this folder: vivado -mode batch -source package.tcl
create_project -force $kernel build/vivado -part $part
add_files -norecurse [lsort [glob rtl/*.v]]
set_property top $kernel [current_fileset]
update_compile_order -fileset sources_1

file delete -force build/ip
ipx::package_project -root_dir build/ip -vendor $vendor -library $library \
    -taxonomy /KernelIP -import_files -set_current true
set core [ipx::current_core]
foreach bus [list $control {*}$masters] {
    ipx::associate_bus_interfaces -busif $bus -clock ap_clk $core
}
foreach bus $masters {
    set interface [ipx::get_bus_interfaces $bus -of_objects $core]
    foreach {name value} $master_parameters {
        set parameter [ipx::add_bus_parameter -quiet $name $interface]
        set_property value $value $parameter
        set_property value_source constant $parameter
    }
}

set block [ipx::add_address_block -quiet reg0 [ipx::add_memory_map -quiet $control $core]]
foreach {name offset bits bus} $registers {
    set register [ipx::add_register $name $block]
    set_property address_offset $offset $register
    set_property size $bits $register
    if {$bus ne ""} {
        set_property value $bus [ipx::add_register_parameter ASSOCIATED_BUSIF $register]
    }
}
set_property slave_memory_map_ref $control [ipx::get_bus_interfaces $control -of_objects $core]

set_property sdx_kernel true $core
set_property sdx_kernel_type rtl $core
set_property supported_families {} $core
set_property auto_family_support_level level_2 $core
ipx::create_xgui_files $core
ipx::update_checksums $core
ipx::check_integrity -kernel $core
ipx::save_core $core
close_project

package_xo -force -xo_path build/$kernel.xo -kernel_name $kernel -ip_directory build/ip \
    -kernel_xml kernel.xml
