//! This machine's AMD GPUs, as the kernel driver lists them and the ROCm runtime then sees them.

use std::{env, format, fs, io, path::Path, string::String, vec::Vec};

use crate::{ArchSpec, Core, Device, GpuTarget, Os, Vendor, Version};

/// Where Linux's AMD compute driver describes its devices.
pub const KFD_TOPOLOGY: &str = "/sys/class/kfd/kfd/topology";

const CAPABILITY_SRAMECC: u32 = 1 << 26;
const CAPABILITY_ASIC_REVISION: u32 = 0xf << 22;

/// The AMD GPUs of this machine, under this process's environment. There are none without the driver.
pub fn local_devices() -> io::Result<Vec<Device>> {
    match topology_devices(Path::new(KFD_TOPOLOGY), |name| env::var(name).ok()) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        result => result,
    }
}

/// The distinct GPUs in a copy of [`KFD_TOPOLOGY`], in node order. `variable` gives the environment:
/// `HSA_OVERRIDE_GFX_VERSION` (also with `_NODE`), `HSA_XNACK`, `HSA_ENABLE_SRAMECC` and `HSA_DISABLE_GFX12_STRICT`.
/// The driver does not show xnack, so without `HSA_XNACK` it is unstated.
///
/// ```
/// let topology = std::path::Path::new("tests/fixtures/topology");
/// let devices = archwise::offload::topology_devices(topology, |name| (name == "HSA_XNACK").then(|| "1".into()))?;
/// assert_eq!(devices[0].to_string(), "gfx90a:sramecc+:xnack+");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn topology_devices(topology: &Path, variable: impl Fn(&str) -> Option<String>) -> io::Result<Vec<Device>> {
    let variable =
        |name: &str| variable(name).map(|value| String::from(value.trim())).filter(|value| !value.is_empty());
    let mut nodes = Vec::new();
    for entry in fs::read_dir(topology.join("nodes"))? {
        let entry = entry?;
        nodes.extend(
            entry.file_name().to_str().and_then(|name| name.parse::<u32>().ok()).map(|node| (node, entry.path())),
        );
    }
    nodes.sort();
    let mut devices = Vec::new();
    for (node, path) in nodes {
        let properties = match fs::read_to_string(path.join("properties")) {
            // A container's device rules hide the GPUs that it may not use.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
            properties => properties?,
        };
        devices.extend(node_device(node, &properties, &variable)?.filter(|device| !devices.contains(device)));
    }
    Ok(devices)
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

fn node_device(node: u32, properties: &str, variable: &impl Fn(&str) -> Option<String>) -> io::Result<Option<Device>> {
    let property = |key: &str| {
        let mut pairs = properties.lines().filter_map(|line| line.trim().split_once(char::is_whitespace));
        pairs.find(|(name, _)| *name == key).and_then(|(_, value)| value.trim().parse::<u32>().ok()).unwrap_or(0)
    };
    if property("simd_count") == 0 {
        return Ok(None);
    }
    let names = [format!("HSA_OVERRIDE_GFX_VERSION_{node}"), "HSA_OVERRIDE_GFX_VERSION".into()];
    let device = match names.iter().find_map(|name| Some((name, variable(name)?))) {
        Some((name, text)) => match Version::parse(&text).as_ref().map(Version::parts) {
            Some(&[major, minor, stepping]) => {
                Device::from_isa_version([major, minor, stepping]).map_err(|error| format!("{name}: {error}"))
            }
            _ => Err(format!("{name} is {text:?}, not three decimal numbers such as 10.3.0")),
        },
        None => Device::from_gfx_target_version(property("gfx_target_version"))
            .map_err(|error| format!("GPU node {node}: {error}")),
    };
    let mut spec = device.map_err(invalid)?.spec().clone();

    let switch = |name: &str| {
        variable(name).and_then(|value| ["0", "1"].iter().position(|digit| *digit == value)).map(|digit| digit == 1)
    };
    let capability = property("capability");
    if spec.core() == Core::Gfx1250
        && capability & CAPABILITY_ASIC_REVISION == 0
        && switch("HSA_DISABLE_GFX12_STRICT") == Some(false)
    {
        spec = Core::Gfx1250Strict.into();
    }
    let sramecc = switch("HSA_ENABLE_SRAMECC").or(Some(capability & CAPABILITY_SRAMECC != 0));
    let gpu = GpuTarget { sramecc, xnack: switch("HSA_XNACK"), ..spec.gpu.clone() }.without_unsupported();
    let spec = ArchSpec { vendor: Some(Vendor::Amd), os: Some(Os::AmdHsa), gpu, ..spec };
    Device::try_from(spec).map(Some).map_err(io::Error::other)
}
