//! Networks of processors.

use std::collections::HashMap;
use std::mem::MaybeUninit;

use rootmesh_core::election::{Generator, Link, MAX_LINKS, MAX_PROCESSORS, Network, NetworkError, Order};

use crate::arguments::{Text, array, change, free, give_handle, need};
use crate::status::{Answer, Failure, guard_value, rootmesh_status};

/// Order of ids: shuffled by the seed.
pub const ROOTMESH_ORDER_RANDOM: i32 = 0;
/// Order of ids: 1 first. On a ring, ids rise in the direction of travel.
pub const ROOTMESH_ORDER_ASCENDING: i32 = 1;
/// Order of ids: N first.
pub const ROOTMESH_ORDER_DESCENDING: i32 = 2;

/// A two-way link between the processors with two ids. Its layout is final.
#[repr(C)]
pub struct rootmesh_link {
    pub from: u64,
    pub to: u64,
    /// Any finite number. Of the built-in algorithms, only "ghs" reads it.
    pub weight: f64,
}

/// Processors with distinct ids, joined by links. A network is always connected.
pub struct rootmesh_network(pub(super) Network);

/// # Safety
/// As for [`array()`].
unsafe fn listed(ids: *const u64, count: usize) -> Answer<Vec<u64>> {
    if count > MAX_PROCESSORS {
        return Err(NetworkError::TooManyProcessors { nodes: count as u64 }.into());
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { array(ids, count, "ids") }?.to_vec())
}

/// A ring on which each id sends to the one after it, and the last to the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_network_ring(
    ids: *const u64,
    count: usize,
    network: Option<&mut MaybeUninit<*mut rootmesh_network>>,
) -> rootmesh_status {
    // SAFETY: the header requires `count` ids.
    give_handle(network, "network", || Ok(rootmesh_network(Network::ring(unsafe { listed(ids, count) }?)?)))
}

/// The network of the ids that `links` name, in the order of their first appearance. It must be connected, with no
/// loops or parallel links. One that is a ring or a tree serves the algorithms that need one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_network_from_links(
    links: *const rootmesh_link,
    count: usize,
    network: Option<&mut MaybeUninit<*mut rootmesh_network>>,
) -> rootmesh_status {
    give_handle(network, "network", || {
        if count > MAX_LINKS {
            return Err(NetworkError::TooManyLinks { links: count as u64 }.into());
        }
        let (mut ids, mut positions) = (Vec::new(), HashMap::new());
        let mut position = |id| {
            *positions.entry(id).or_insert_with(|| {
                ids.push(id);
                ids.len() - 1
            })
        };
        // SAFETY: the header requires `count` links.
        let links = unsafe { array(links, count, "links") }?.iter();
        let links: Vec<_> =
            links.map(|link| Link::weighted(position(link.from), position(link.to), link.weight)).collect();
        Ok(rootmesh_network(Network::from_links(ids, &links)?))
    })
}

/// A network of a standard family: "ring:N", "path:N", "star:N", "tree:N", "complete:N", "torus:RxC", "hypercube:D" or
/// "random:N,LINKS". Its ids are 1 to N, placed by a ROOTMESH_ORDER_ constant. `seed` picks whatever is random.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_network_generate(
    topology: Text,
    order: i32,
    seed: u64,
    network: Option<&mut MaybeUninit<*mut rootmesh_network>>,
) -> rootmesh_status {
    give_handle(network, "network", || {
        let order = match order {
            ROOTMESH_ORDER_RANDOM => Order::Random,
            ROOTMESH_ORDER_ASCENDING => Order::Ascending,
            ROOTMESH_ORDER_DESCENDING => Order::Descending,
            _ => return Err(Failure::invalid(format!("{order} is no order; use a ROOTMESH_ORDER_ constant"))),
        };
        Ok(rootmesh_network(topology.get("topology")?.parse::<Generator>()?.build(order, seed)?))
    })
}

/// Gives the processors other ids, in the order of rootmesh_network_ids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_network_set_ids(
    network: Option<&mut rootmesh_network>,
    ids: *const u64,
    count: usize,
) -> rootmesh_status {
    change(network, "network", |network| {
        // SAFETY: the header requires `count` ids.
        network.0 = network.0.clone().with_ids(unsafe { listed(ids, count) }?)?;
        Ok(())
    })
}

/// The number of processors.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_network_nodes(network: Option<&rootmesh_network>) -> usize {
    guard_value(|| Ok(need(network, "network")?.0.nodes()))
}

/// The number of links.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_network_links(network: Option<&rootmesh_network>) -> usize {
    guard_value(|| Ok(need(network, "network")?.0.links()))
}

/// The id of each processor. The array lasts until the network is changed or freed.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_network_ids(network: Option<&rootmesh_network>) -> *const u64 {
    guard_value(|| Ok(need(network, "network")?.0.ids().as_ptr()))
}

/// Frees a network. The elections that ran on it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_network_free(network: Option<Box<rootmesh_network>>) {
    free(network);
}
