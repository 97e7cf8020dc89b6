struct Block {
    const float* data;
    std::size_t size;
};
extern std::vector<Block> blocks;
double sum_on_cpu(const Block& block);
