//! This process's threads and resident memory, as Linux reports them.

use anyhow::{Context, Result, ensure};

/// What the allocator may keep beyond the peak of the first half, as a share of it and in MiB.
const SLACK: (f64, f64) = (0.1, 2.0);

pub struct Usage {
    pub threads: u64,
    pub mebibytes: f64,
}

impl Usage {
    pub fn now() -> Result<Usage> {
        let status = std::fs::read_to_string("/proc/self/status").context("the soak needs Linux's /proc")?;
        let field = |name: &str| -> Result<u64> {
            let value = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
            Ok(value.with_context(|| format!("/proc/self/status lacks {name}"))?.parse()?)
        };
        Ok(Usage { threads: field("Threads:")?, mebibytes: field("VmRSS:")? as f64 / 1024.0 })
    }
}

/// Fails if the second half of the rounds took more memory than the first.
pub fn check_flat(mebibytes: &[f64]) -> Result<()> {
    let peak = |half: &[f64]| half.iter().copied().fold(0.0, f64::max);
    let (early, late) = mebibytes.split_at(mebibytes.len() / 2);
    let (early, late) = (peak(early), peak(late));
    ensure!(late <= early * (1.0 + SLACK.0) + SLACK.1, "memory grew from {early:.1} to {late:.1} MiB");
    Ok(())
}
