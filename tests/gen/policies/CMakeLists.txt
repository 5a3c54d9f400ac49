# The manual's example is cut from its page and compiled under the name of caws. The linker then
# takes it instead of the library's, which spares rebuilding everything for a longer list of policies.
set(page ${PROJECT_SOURCE_DIR}/docs/adding-a-policy.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${text}")
set(example ${CMAKE_CURRENT_BINARY_DIR}/example.cpp)
file(CONFIGURE OUTPUT ${example} CONTENT "#include \"gen/policies/policy.h\"\n#define few_missers caws\n@CMAKE_MATCH_1@" @ONLY)

heddle_test(policy_example_test USES heddle_driver heddle_gpu heddle_config)
target_sources(policy_example_test PRIVATE ${example})
target_compile_definitions(policy_example_test PRIVATE EXAMPLE_SOURCE="${example}")
