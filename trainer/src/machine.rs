//! The choice of device and precision, and whether a net fits in memory.

use anyhow::{Result, ensure};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use tch::{Cuda, Device, Kind};

use crate::architecture::{Architecture, STACK};
use crate::settings::{Precision, Processor, Settings};

const GIB: f64 = (1u64 << 30) as f64;

/// Where the net runs, and in which number format.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub device: Device,
    pub kind: Kind,
}

impl Machine {
    /// Unless the settings say otherwise: CUDA if present, and bf16 if the hardware has it.
    pub fn choose(settings: &Settings) -> Result<Self> {
        let device = match settings.device {
            Processor::Auto => Device::cuda_if_available(),
            Processor::Cpu => Device::Cpu,
            Processor::Cuda => {
                ensure!(Cuda::is_available(), "settings.device is cuda, but torch finds no GPU");
                Device::Cuda(0)
            }
        };
        let kind = match settings.precision {
            Precision::Auto if has_bf16(device)? => Kind::BFloat16,
            Precision::Bf16 => Kind::BFloat16,
            Precision::Auto | Precision::Fp32 => Kind::Float,
        };
        Ok(Self { device, kind })
    }

    /// Fails if training `net` is estimated to need more memory than it may have.
    pub fn check_room(self, net: &Architecture, settings: &Settings) -> Result<()> {
        let needed = self.bytes_needed(net, settings) / GIB;
        // The margin is for the emulators, the libraries and the error of the estimate.
        let allowed = settings.max_memory.min(0.8 * self.bytes_free()? as f64 / GIB);
        ensure!(
            needed <= allowed,
            "the net needs about {needed:.2} GiB of memory, and {allowed:.2} GiB is available"
        );
        Ok(())
    }

    fn bytes_needed(self, net: &Architecture, settings: &Settings) -> f64 {
        let number = self.kind.elt_size_in_bytes() as f64;
        let minibatch = f64::from(settings.minibatch);
        // A weight, its gradient and Adam's two moments, then working copies and temporaries.
        let weights = net.params() as f64 * (16.0 + 12.0);
        // Each is held before and after its activation, with a gradient and a reordered copy.
        let activations = net.activations() as f64 * minibatch * number * 4.0;
        let observation = (STACK * net.frame.side().pow(2)) as f64 * number;
        weights + activations + observation * 2.0 * (settings.batch() as f64 + minibatch)
    }

    fn bytes_free(self) -> Result<u64> {
        if self.device.is_cuda() {
            return Python::attach(|py| {
                Ok(py.import("torch.cuda")?.call_method0("mem_get_info")?.get_item(0)?.extract()?)
            });
        }
        let mut system = sysinfo::System::new()?;
        system.refresh_memory();
        // A container's file cache counts as used, but gives way, so only its processes count.
        let container = system.cgroup_limits().map(|it| it.total_memory.saturating_sub(it.rss));
        // Workers that start together all see the same free memory, so each keeps to its share.
        let workers = std::env::var("NASRHAI_WORKERS").ok().and_then(|count| count.parse().ok());
        let total = system.cgroup_limits().map_or(system.total_memory(), |it| it.total_memory);
        let share = total / workers.unwrap_or(1u64).max(1);
        Ok(system.available_memory().min(container.unwrap_or(u64::MAX)).min(share))
    }
}

/// Emulated bf16 is several times slower than fp32.
fn has_bf16(device: Device) -> PyResult<bool> {
    if device.is_cuda() {
        return Python::attach(|py| {
            let options = [("including_emulation", false)].into_py_dict(py)?;
            py.import("torch.cuda")?.call_method("is_bf16_supported", (), Some(&options))?.extract()
        });
    }
    #[cfg(target_arch = "x86_64")]
    return Ok(is_x86_feature_detected!("avx512bf16"));
    #[cfg(not(target_arch = "x86_64"))]
    Ok(false)
}

/// Stops glibc from handing every minibatch's buffers back to the kernel, to fault them in again.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes two integers and locks the allocator itself.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 30);
    }
}
