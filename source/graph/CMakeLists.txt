ptl_add_core_sources(
    Graph.cc
    GraphImpl.cc
    GraphRun.cc
    GraphTopology.cc
    Graphviz.cc)
