//! The stores' suite, on the store in memory.

mod suite;

use rootmesh_core::store::Memory;

#[derive(Default)]
struct InMemory(Memory);

impl suite::Rig for InMemory {
    type Store = Memory;
    const HAS_PRIORITIES: bool = true;
    const HAS_STEPS: bool = true;

    fn store(&self) -> Memory {
        self.0.clone()
    }
}

suite::tests!(InMemory::default());
