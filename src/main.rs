use std::process::ExitCode;

// Reading and tokenising allocate from every core at once, where the system's allocator contends.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Freed memory is kept this long for the next job. Fetching it from the kernel again adds a tenth to a job's time.
const KEEP_FREED_MILLISECONDS: std::ffi::c_long = 15_000;

fn main() -> ExitCode {
    #[expect(unsafe_code, reason = "the allocator's options have no safe interface")]
    // SAFETY: the call is not thread-safe, and no other thread uses the allocator yet.
    unsafe {
        libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, KEEP_FREED_MILLISECONDS);
    }
    relabel::cli::main()
}
