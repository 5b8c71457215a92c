//! What must hold once the mesh is quiet. It is worked out from a snapshot, not by the registry's own arithmetic.

use std::collections::{BTreeMap, BTreeSet};

use super::world::World;
use crate::mesh::leadership::Standing;
use crate::mesh::settings::Layout;
use crate::mesh::{NodeId, Role, Snapshot};

impl World {
    pub fn check_quiet_mesh(&self) {
        let snapshot = self.mesh.snapshot();
        let registered: Vec<_> = snapshot.nodes.iter().map(|node| (node.id, node.incarnation)).collect();
        let live: Vec<_> = self.members.iter().map(|(&id, member)| (id, member.node.incarnation)).collect();
        assert_eq!(registered, live, "the registry does not hold exactly the live nodes");

        let leaves_by_root = self.check_places(&snapshot);
        self.check_groups(&leaves_by_root);
        self.check_balance(&leaves_by_root);

        let registry = self.shared.registry.read();
        assert!(registry.is_settled());
        let excused =
            matches!(registry.office.standing, Standing::Failed(_)) && self.terms.timed_out.contains(&snapshot.epoch);
        let should_lead = registry.office.elects() && !live.is_empty() && !excused;
        assert_eq!(snapshot.leader.is_some(), should_lead, "one root must lead, if there is an algorithm");
        drop(registry);

        self.check_outcomes();
        if live.len() >= 2 {
            let lost: Vec<_> = self.jobs.iter().filter(|(_, job)| job.expected.is_none()).map(|(id, _)| id).collect();
            assert!(lost.is_empty(), "jobs are lost: {lost:?}");
        }
    }

    /// Each node is a root, or the leaf of one live root.
    fn check_places(&self, snapshot: &Snapshot) -> BTreeMap<NodeId, usize> {
        let (roots, others): (Vec<_>, Vec<_>) = snapshot.nodes.iter().partition(|node| node.role == Role::Root);
        let mut leaves_by_root: BTreeMap<_, _> = roots.iter().map(|root| (root.id, 0)).collect();
        for node in others {
            let siblings = node.root.and_then(|root| leaves_by_root.get_mut(&root));
            *siblings.unwrap_or_else(|| panic!("node {} is {:?}, and has no live root", node.id, node.role)) += 1;
        }
        for node in &snapshot.nodes {
            assert_eq!(self.members[&node.id].node.is_serving(), node.role == Role::Leaf, "only leaves run jobs");
        }
        leaves_by_root
    }

    fn check_groups(&self, leaves_by_root: &BTreeMap<NodeId, usize>) {
        let (registry, most) = (self.shared.registry.read(), self.shared.layout.max_children);
        let mut root_group: Vec<_> = registry.root_group.iter().map(|root| (root.node.id, root.leaves.len())).collect();
        root_group.sort();
        assert_eq!(root_group, Vec::from_iter(leaves_by_root.clone()), "`root_group` is not the roots");
        assert!(leaves_by_root.values().all(|&leaves| leaves <= most), "a root is overfull");
        let hungry: BTreeSet<_> =
            root_group.iter().filter(|(_, leaves)| *leaves < most).map(|&(root, leaves)| (leaves, root)).collect();
        assert_eq!(registry.hungry_group, hungry, "`hungry_group` is not the roots with room");
    }

    /// No promotion or demotion is called for.
    fn check_balance(&self, leaves_by_root: &BTreeMap<NodeId, usize>) {
        let Layout { min_roots, max_children, .. } = self.shared.layout;
        let (nodes, roots) = (self.members.len(), leaves_by_root.len());
        assert!(nodes == 0 || roots >= min_roots.min(nodes - 1).max(1), "{nodes} nodes have only {roots} roots");
        assert!(nodes < 2 || roots < nodes, "{nodes} nodes have no leaf");
        let any_idle = leaves_by_root.values().any(|&leaves| leaves == 0);
        let hungry = leaves_by_root.values().filter(|&&leaves| leaves < max_children).count();
        assert!(!(roots > min_roots && any_idle && hungry > 1), "a spare root was not demoted");
    }
}
