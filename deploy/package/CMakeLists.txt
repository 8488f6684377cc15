# cmake --install, and cpack -G DEB.
set(chart_files ${PROJECT_SOURCE_DIR}/deploy/helm/tidemark/files)
install(TARGETS tidemark DESTINATION bin)
install(FILES tidemark.1 DESTINATION share/man/man1)
install(FILES ${chart_files}/alerts.yaml ${chart_files}/dashboard.json DESTINATION share/tidemark)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/tidemark)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/tidemark)

# The prefix is known only when installing.
install(CODE "configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/tidemark.service.in\"
                             \"${CMAKE_CURRENT_BINARY_DIR}/tidemark.service\" @ONLY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tidemark.service DESTINATION lib/systemd/system)

set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Tidemark project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Predictive autoscaler for Kubernetes, beside Prometheus")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Forecasts the load of workloads and sets their replicas.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata")
include(CPack)
