import pLimit from 'p-limit';

/** For brief work on a connection that is in no pool. A process spends one on all of it, however much there is. */
export const onSpareConnection = pLimit(1);
