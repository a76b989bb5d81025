# Vivado runs this before opt_design. The platform has a pblock for the kernels' part of each die.
set kernel [get_cells -quiet -hierarchical -filter "NAME =~ */$instance/inst"]
if {[llength $kernel] != 1} {
    error "floorplan.tcl: found [llength $kernel] kernels called $instance"
}
foreach {die part} $parts {
    set pblock [get_pblocks -quiet pblock_dynamic_SLR$die]
    set cell [get_cells -quiet $kernel/$part]
    if {[llength $pblock] != 1 || [llength $cell] != 1} {
        error "floorplan.tcl: found no $kernel/$part, or no pblock for die $die"
    }
    add_cells_to_pblock $pblock $cell -clear_locs
}
