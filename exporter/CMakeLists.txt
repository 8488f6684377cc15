tidemark_library(exporter engine proto net)

file(GLOB page_files CONFIGURE_DEPENDS page/*)
set_source_files_properties(page.c PROPERTIES OBJECT_DEPENDS "${page_files}")
