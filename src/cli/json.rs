//! The JSON keys that several commands share. `docs/command.md` lists them all.

use archwise::{ArchSpec, Environment, LlvmTarget, Os, Vendor};
use serde_json::{Value, json};

pub fn text(value: Option<impl ToString>) -> Value {
    value.map(|value| value.to_string()).into()
}

/// The keys of both objects, in order.
pub fn join(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

pub fn spec(spec: &ArchSpec) -> Value {
    json!({
        "triple": spec.to_string(),
        "core": spec.core().name(),
        "vendor": spec.vendor().map(Vendor::name),
        "os": spec.os().map(Os::name),
        "os_version": text(spec.os_version()),
        "environment": spec.environment().map(Environment::name),
        "environment_version": text(spec.environment_version()),
        "object_format": text(spec.object_format()),
        "gpu": text(spec.gpu()),
        "address_size": spec.address_size(),
        "byte_order": spec.byte_order().to_string(),
        "min_opcode_size": spec.min_opcode_size(),
        "max_opcode_size": spec.max_opcode_size(),
        "clang_cpu": spec.clang_cpu(),
    })
}

pub fn llvm(target: Option<LlvmTarget>) -> Value {
    target.map(|it| json!({"triple": it.triple(), "cpu": it.cpu(), "features": it.features()})).into()
}
