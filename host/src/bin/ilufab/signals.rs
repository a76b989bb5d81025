//! Signals that end the command remove its unfinished files first.

use ilufab::Result;
use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ, c_int};

use crate::{threads, unfinished};

pub fn watch() -> Result<()> {
    // SAFETY: no handler is involved. A write past `ulimit -f` then fails, as on a full disk.
    unsafe { libc::signal(SIGXFSZ, libc::SIG_IGN) };
    // One that the caller has us ignore, as `nohup` does, must not end the process.
    let others = [SIGHUP, SIGQUIT, SIGALRM, SIGXCPU].into_iter();
    let watched = others.filter(|&it| is_fatal(it)).chain([SIGINT, SIGTERM]);
    // Without the watch a signal still ends the process, and the output file is still untouched.
    let Ok(mut signals) = signal_hook::iterator::Signals::new(watched) else {
        return Ok(());
    };
    let watch = threads::builder().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            unfinished::discard();
            std::process::exit(128 + signal);
        }
    });
    watch.map(drop).map_err(threads::refused)
}

fn is_fatal(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
    }
}
