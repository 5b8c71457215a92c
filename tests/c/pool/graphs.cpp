// Graphs of tasks that are not jobs.
#include <random>

#include "support.hpp"

TEST(each_task_of_a_graph_runs_once_in_each_run_and_after_its_inputs) {
    std::mt19937 random(1);
    std::vector<int> runs(5000);
    std::vector<Graph::Task> tasks;
    Graph graph;
    for (std::size_t at = 0; at < runs.size(); at++) {
        std::vector<std::size_t> inputs(at == 0 ? 0 : random() % 4);
        std::vector<Graph::Task> after;
        for (std::size_t &input : inputs) after.push_back(tasks[input = random() % at]);
        const auto check_and_count = [&runs, at, inputs] {
            for (const std::size_t input : inputs) assert(runs[input] == runs[at] + 1);
            runs[at]++;
        };
        tasks.push_back(graph.add(check_and_count, after));
    }
    Mesh(Config().workers(4)).run(graph);
    Mesh(Config().workers(1)).submit_once([&] { Mesh::current().run(graph); }).get();
    assert(runs == std::vector<int>(5000, 2));
}

TEST(a_graph_runs_its_branches_at_once_each_time_that_it_forks) {
    Graph graph;
    int joins = 0;
    Graph::Task last = graph.add([move_only = std::make_unique<int>()] {});
    for (int fork = 0; fork < 50; fork++) {
        const Signal left, right;
        const auto one = graph.add([=] { left.raise(), right.wait(); }, {last});
        const auto other = graph.add([=] { right.raise(), left.wait(); }, {last});
        last = graph.add([&] { joins++; }, {one, other});
    }
    Mesh(Config().workers(2)).run(graph);
    assert(joins == 50);
}

TEST(a_graph_throws_only_once_a_task_on_a_dead_node_has_ended_and_starts_no_more) {
    const Mesh mesh(Config().workers(2));
    const auto caller = std::this_thread::get_id();
    const Signal inside, killed;
    std::promise<void> returned;
    int ended = 0;
    const auto either = [&] {
        if (std::this_thread::get_id() == caller) {
            inside.wait();
            mesh.kill_many(mesh.nodes(Role::leaf));
            killed.raise();
            throw ParseError{3};
        }
        inside.raise();
        killed.wait();
        returned.get_future().wait_for(50ms);
        ended++;
    };
    Graph graph;
    graph.add([&] { ended += 10; }, {graph.add(either), graph.add(either)});
    assert(caught<ParseError>([&] { mesh.run(graph); }));
    assert(ended == 1);
    returned.set_value();
}

TEST(a_graph_may_be_empty_and_refuses_a_task_of_another) {
    Graph graph, other;
    Mesh().run(graph);
    assert(throws(ROOTMESH_INVALID, "same graph", [&] { graph.add([] {}, {other.add([] {})}); }));
    assert(throws(ROOTMESH_INVALID, "same graph", [&] { graph.add([] {}, {Graph::Task()}); }));
}
