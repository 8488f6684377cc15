pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# FOLDER/test_NAME.c is one program, linked with the library of that folder.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${tests})
  get_filename_component(library ${source} DIRECTORY)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${library}_${name} ${source})
  target_link_libraries(${library}_${name} ${library} PkgConfig::CMOCKA)
  target_compile_definitions(${library}_${name} PRIVATE PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${library}_${name} COMMAND ${library}_${name})
endforeach()
