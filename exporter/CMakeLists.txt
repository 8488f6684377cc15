tidemark_library(exporter engine proto net)
