#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr int kUnreached = -1;

// The edges of node n are targets[first_edge[n]] up to targets[first_edge[n + 1]].
struct Graph {
  std::vector<unsigned> first_edge{0};
  std::vector<unsigned> targets;
};

// Every node is joined, in both directions, to between two and four others.
Graph random_graph(size_t nodes) {
  std::vector<std::vector<unsigned>> neighbours(nodes);
  for (unsigned node = 0; node < nodes; ++node) {
    for (size_t left = 2 + random_below(3); left > 0; --left) {
      const unsigned other = random_below(nodes);
      neighbours[node].push_back(other);
      neighbours[other].push_back(node);
    }
  }
  Graph graph;
  for (const std::vector<unsigned>& list : neighbours) {
    graph.targets.insert(graph.targets.end(), list.begin(), list.end());
    graph.first_edge.push_back(static_cast<unsigned>(graph.targets.size()));
  }
  return graph;
}

std::vector<int> search_on_host(const Graph& graph, std::vector<int> depth) {
  std::vector<size_t> queue{0};
  for (size_t next = 0; next < queue.size(); ++next) {
    const size_t node = queue[next];
    for (size_t edge = graph.first_edge[node]; edge < graph.first_edge[node + 1]; ++edge) {
      const size_t target = graph.targets[edge];
      if (depth[target] != kUnreached) continue;
      depth[target] = depth[node] + 1;
      queue.push_back(target);
    }
  }
  return depth;
}

void run(const Size& size) {
  const size_t nodes = size[0];
  const Graph graph = random_graph(nodes);
  std::vector<unsigned char> only_source(nodes);
  only_source[0] = 1;
  std::vector<int> first_depth(nodes, kUnreached);
  first_depth[0] = 0;

  Device device;
  const Buffer first_edge = device.upload(graph.first_edge);
  const Buffer targets = device.upload(graph.targets);
  const Buffer frontier = device.upload(only_source);
  const Buffer found = device.zeros<unsigned char>(nodes);
  const Buffer visited = device.upload(only_source);
  const Buffer depth = device.upload(first_depth);
  // No graph has more levels than nodes, so even a faulty device cannot keep this going.
  for (size_t level = 0; level < nodes; ++level) {
    const Buffer unfinished = device.zeros<int>(1);
    device.launch("expand", {nodes}, {256}, nodes, first_edge, targets, frontier, found, visited,
                  depth);
    device.launch("advance", {nodes}, {256}, nodes, frontier, found, visited, unfinished);
    if (device.download(unfinished)[0] == 0) break;
  }

  expect_equal("depth", device.download(depth), search_on_host(graph, first_depth));
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(
      argc, argv,
      "Finds each node's distance from node 0 in a random graph with six edges a node on average.",
      {{"NODES", 16384, 1, 1 << 22}}, workloads::run);
}
