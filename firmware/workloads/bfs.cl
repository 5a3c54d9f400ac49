// Breadth-first search, a level at a time and a node for each work-item, as in Rodinia.

// Each lane walks its own list of edges, and looks up nodes all over the graph. Work-items that
// find the same node write the same values, so they need no atomics.
kernel void expand(int nodes, global const int* first_edge, global const int* targets,
                   global uchar* frontier, global uchar* found, global const uchar* visited,
                   global int* depth) {
  const int node = get_global_id(0);
  if (node >= nodes || !frontier[node]) return;
  frontier[node] = 0;
  for (int edge = first_edge[node]; edge < first_edge[node + 1]; ++edge) {
    const int target = targets[edge];
    if (!visited[target]) {
      depth[target] = depth[node] + 1;
      found[target] = 1;
    }
  }
}

// The nodes just found become the next frontier.
kernel void advance(int nodes, global uchar* frontier, global uchar* found, global uchar* visited,
                    global int* unfinished) {
  const int node = get_global_id(0);
  if (node >= nodes || !found[node]) return;
  found[node] = 0;
  frontier[node] = 1;
  visited[node] = 1;
  *unfinished = 1;
}
