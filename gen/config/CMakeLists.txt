find_package(tomlplusplus REQUIRED)

# The built-in policies are declared to the configuration, and built from one.
heddle_library(heddle_config USES heddle_isa heddle_policies heddle_memory ${CMAKE_DL_LIBS})
target_link_libraries(heddle_config PRIVATE tomlplusplus::tomlplusplus)
set_target_properties(heddle_config PROPERTIES LINK_INTERFACE_MULTIPLICITY 3)
