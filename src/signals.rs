//! Which signals this process was told to ignore, as by `nohup` or a script's `&`.

/// Whether the process ignores the signal with this number, if the system says. Linux does.
pub fn ignores_signal(signal: i32) -> Option<bool> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    let mask = u128::from_str_radix(mask.trim(), 16).ok()?;
    // The lowest bit stands for signal 1.
    let place = u32::try_from(signal).ok()?.checked_sub(1)?;
    Some(mask.checked_shr(place)? % 2 == 1)
}
