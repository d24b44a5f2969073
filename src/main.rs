use std::process::ExitCode;

// Reading and tokenising allocate from every core at once, where the system's allocator contends.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    relabel::cli::main()
}
