export const RunTable = () => null;
