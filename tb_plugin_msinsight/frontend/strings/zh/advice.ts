import type * as en from "../en";

export const advice: typeof en.advice = {
  importance: "重要性",
  next: "调参建议",
  working: "正在根据各作业拟合模型…",
  noMetric: "没有作业记录了可供分析的指标。",
  refusals: {
    few_runs: (runs, needed) =>
      `作业太少：需要 ${needed} 个已完成且记录了该指标、或已发散的作业，目前只有 ${runs} 个。` +
      "请增加作业或放宽筛选条件。",
    no_variation: () => "除随机种子和名称外，这些作业的超参数完全相同。",
    flat_metric: () => "所有作业的结果都相同，无从分析。",
    no_signal: (runs) =>
      `未作排序：在这 ${runs} 个作业中，用超参数预测该指标并不比随机猜测更准。` +
      "请增加作业、扩大取值范围，或对噪声较大的曲线取均值。",
    exhausted: () => "这些取值中有潜力的组合都已试过，请扩大取值范围。",
  },
  basis: (runs, diverged) =>
    diverged ? `基于 ${runs} 个作业；其中 ${diverged} 个发散，按最差计。` : `基于 ${runs} 个作业。`,
  models: { forest: "树集成模型", process: "高斯过程" },
  fit: (r2, model) =>
    `拟合${r2 >= 0.7 ? "良好" : r2 >= 0.4 ? "一般" : "较差"}：` +
    `${model}在留出作业上的 R² 为 ${r2.toFixed(2)}。`,
  shares: "影响占比及其 90% 区间",
  interval: (low, high) => `${low} 至 ${high}`,
  copies: (names) => `与 ${names} 同步变化`,
  identifiers: (names) => `视为标识符而未计入：${names}`,
  curve: (metric, name) => `${metric} 的典型值随 ${name} 的变化`,
  missing: "缺失",
  within: "每条建议都在这些作业的取值范围之内。",
  suggestion: "建议",
  predicted: (metric) => `${metric} 预测值`,
  range: "可能范围",
  best: "目前最优",
  copy: "复制为",
  formats: { json: "JSON", flags: "命令行参数" },
  copied: "已复制：",
  copyByHand: "浏览器不允许访问剪贴板，请手动复制：",
};
