# cmake --install, and cpack -G DEB.
set(chart_files ${PROJECT_SOURCE_DIR}/deploy/helm/tidemark/files)
install(TARGETS tidemark DESTINATION bin)
install(FILES tidemark.1 DESTINATION share/man/man1)
install(FILES ${chart_files}/alerts.yaml ${chart_files}/dashboard.json DESTINATION share/tidemark)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/tidemark)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/tidemark)

# systemd looks for a bare name in /usr/local/bin and /usr/bin, so one unit serves both prefixes.
install(FILES tidemark.service DESTINATION lib/systemd/system)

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
