int shim_placeholder;
