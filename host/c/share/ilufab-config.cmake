# Defines ilufab::ilufab, the shared library, and ilufab::static.
get_filename_component(_ilufab_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET ilufab::ilufab)
  add_library(ilufab::ilufab SHARED IMPORTED)
  set_target_properties(ilufab::ilufab PROPERTIES
    IMPORTED_LOCATION "${_ilufab_prefix}/lib/@SONAME@"
    IMPORTED_SONAME "@SONAME@"
    INTERFACE_INCLUDE_DIRECTORIES "${_ilufab_prefix}/include")
  add_library(ilufab::static STATIC IMPORTED)
  set_target_properties(ilufab::static PROPERTIES
    IMPORTED_LOCATION "${_ilufab_prefix}/lib/libilufab.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_ilufab_prefix}/include"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m")
endif()
unset(_ilufab_prefix)
