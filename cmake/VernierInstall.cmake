# What `cmake --install` copies, by component.

include(GNUInstallDirs)

# A library outside the loader's own folders is still found after installation.
set_target_properties(vernier vernier-server PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS vernier vernier-server COMPONENT programs)
