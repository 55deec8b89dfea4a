fn main() {
    // `cargo test` embeds Python to borrow SciPy's LAPACK, so it has to find libpython.
    pyo3_build_config::add_libpython_rpath_link_args();
}
