//! The one LAPACK routine that `ndarray-linalg` needs, borrowed at run time.
//!
//! A source install must need only Python, Rust and a linker, so nothing links to a LAPACK. This
//! module defines `dsyev_` itself and forwards it to the `dsyevd` that [`provide`] was given, which
//! is also several times as fast on large matrices. Any other routine would link, and then fail
//! when the module is imported.

use std::ffi::{c_char, c_int};
use std::sync::OnceLock;

/// LAPACK's `dsyevd`, with 32-bit integers.
pub type Dsyevd = unsafe extern "C" fn(
    jobz: *const c_char,
    uplo: *const c_char,
    n: *const c_int,
    a: *mut f64,
    lda: *const c_int,
    w: *mut f64,
    work: *mut f64,
    lwork: *const c_int,
    iwork: *mut c_int,
    liwork: *const c_int,
    info: *mut c_int,
);

static DSYEVD: OnceLock<Dsyevd> = OnceLock::new();

/// Sets the routine that decomposes. It must be called before the first decomposition.
///
/// # Safety
///
/// `dsyevd` must follow LAPACK's specification, and stay loaded for the life of the process.
pub unsafe fn provide(dsyevd: Dsyevd) {
    let _ = DSYEVD.set(dsyevd);
}

// An exported `dsyev_` could replace another library's, or be replaced by it.
#[cfg(all(unix, not(target_vendor = "apple")))]
std::arch::global_asm!(".hidden dsyev_");

/// # Safety
///
/// The arguments must be valid for LAPACK's `dsyev`, with `lwork` from a workspace query.
#[unsafe(no_mangle)]
unsafe extern "C" fn dsyev_(
    jobz: *const c_char,
    uplo: *const c_char,
    n: *const c_int,
    a: *mut f64,
    lda: *const c_int,
    w: *mut f64,
    work: *mut f64,
    lwork: *const c_int,
    info: *mut c_int,
) {
    // SAFETY: the caller's pointers are valid. The query was forwarded too, so `work` has the size
    // that `dsyevd` asked for, and 3 + 5n integers are the most that it needs.
    unsafe {
        let Some(dsyevd) = DSYEVD.get() else {
            *info = -1;
            return;
        };
        let liwork = 3 + 5 * *n;
        let mut iwork = vec![0; liwork as usize];
        dsyevd(
            jobz,
            uplo,
            n,
            a,
            lda,
            w,
            work,
            lwork,
            iwork.as_mut_ptr(),
            &liwork,
            info,
        );
    }
}
